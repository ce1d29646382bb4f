from msgspec import Struct, defstruct

from ccs.claude.cache import Cache
from journal.disk.interface import Stat
from journal.disk.real import real_disk

OLD_FILE = Stat(0, 1, 1, 1, 1, 1, 1)


class Other(Struct):
    pass


def facts_from_cache(folder, fields, on_disk):
    shape = defstruct("Facts", fields, array_like=True)
    cache = Cache(real_disk(), str(folder), shape, Other)
    facts = cache.rows.get("row", OLD_FILE, lambda: shape(on_disk))
    cache.save()
    return getattr(facts, fields[0][0])


def test_a_cache_counts_only_for_the_fields_that_it_was_written_with(tmp_path):
    title = [("title", str, "")]
    assert facts_from_cache(tmp_path, title, "first") == "first"
    assert facts_from_cache(tmp_path, title, "not read") == "first"
    assert facts_from_cache(tmp_path, [*title, ("model", str, "")], "second") == "second"
    assert facts_from_cache(tmp_path, [("branch", str, ""), ("model", str, "")], "third") == "third"
