"""The operations and actors from which Hypothesis draws histories."""

from functools import cache, wraps
from inspect import signature

from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.crash import actors, world
from tests.crash.content import View
from tests.crash.explorer import Depth, Explorer, Trouble
from tests.crash.mishaps import MISHAPS

SEARCH = settings(
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
CALM = Trouble()
PASTS = ["none", "news from abroad", "shared", "shared, with news"]

sessions = st.sampled_from(world.SESSIONS)
accounts = st.sampled_from(world.ACCOUNTS)
directories = st.sampled_from(world.DIRECTORIES)
copies = st.integers(0, 1)


def any_actor(targets):
    rewriting = targets, st.booleans(), st.booleans(), st.booleans()
    return st.one_of(
        st.builds(actors.CarriesOn, targets),
        st.builds(actors.Sweeps, targets, st.none() | copies),
        st.builds(actors.Rewrites, *rewriting, copies),
        st.builds(actors.RewritesElsewhere, *rewriting),
        st.builds(actors.SweepsElsewhere, targets),
        st.builds(actors.StillOpen, targets),
        st.builds(actors.GoesOnElsewhere, targets),
        st.builds(actors.SavesRow, st.integers(0, 3), st.sampled_from(["color", "title"])),
    )


# Half of all draws go to the session that has a subagent and a copy on both machines.
earlier_actors = any_actor(st.sampled_from(["one", "one", "two", "abroad"]))
later_actors = any_actor(st.integers(0, 3)) | st.just(actors.CopiesRows())
troubles = st.builds(
    Trouble,
    before=st.lists(earlier_actors, max_size=2).map(tuple),
    during=st.booleans().flatmap(lambda acts: later_actors if acts else st.none()),
    at=st.sampled_from([n / 100 for n in range(100)]),
    between=later_actors | st.none(),
)


@cache
def _world_with(can_link, can_swap, past):
    disk = world.build(can_link, can_swap)
    if past.startswith("shared"):
        api.apply(world.workspace(disk), api.plan_share(world.workspace(disk)))
    if "news" in past:
        actors.GoesOnElsewhere("abroad" if "abroad" in past else "one").ready(disk, None)(disk)
    return disk


def step(**strategies):
    """A rule that adds itself to the story, in the form that `scripts.play` takes."""

    def decorate(method):
        @wraps(method)
        def telling(self, *arguments, **drawn):
            names = list(signature(method).parameters)[1 + len(arguments) :]
            self.story.append((method.__name__, *arguments, *(drawn[n] for n in names if drawn)))
            method(self, *arguments, **drawn)

        return rule(**strategies)(telling)

    return decorate


class Crashes(RuleBasedStateMachine):
    depth = Depth()

    @initialize(
        can_link=st.booleans(),
        can_swap=st.booleans(),
        past=st.sampled_from([PASTS[-1], *PASTS]),
        seed=st.integers(0, 1 << 16),
    )
    def start(self, can_link, can_swap, past="none", seed=0):
        self.disk = _world_with(can_link, can_swap, past).after_kill()
        self.seed = seed
        self.recovered = []
        self.once_lacking = set()
        self.story = [("start", can_link, can_swap, past, seed)]

    def on_failure(self, failure):
        failure.error.add_note("\n".join([*map(repr, self.story), f"crashed at {failure.phase}"]))
        raise failure.error

    def _let(self, actor):
        actor.ready(self.disk, None)(self.disk)

    def operate(self, trouble, planner, *arguments, **options):
        for actor in trouble.before:
            self._let(actor)
        app_open = isinstance(trouble.during, actors.BusyApp)
        try:
            plan = planner(world.workspace(self.disk, app_open), *arguments, **options)
        except api.Refusal:
            self.outcome = None
            return
        world.settle(self.disk)
        self.once_lacking.update(View(self.disk).stranded_rows.values())
        explorer = Explorer(
            self.disk, plan, trouble, self.depth, self.seed, self.on_failure, self.once_lacking
        )
        self.outcome = explorer.run()
        self.recovered = explorer.recovered

    @step(actor=earlier_actors | st.builds(actors.DeletesInTheApp, st.integers(0, 3)))
    def someone_acts(self, actor):
        self._let(actor)

    @step(position=st.integers(0, 99))
    def go_on_from_a_recovery_that_kept_something(self, position):
        if self.recovered:
            self.disk, self.recovered = self.recovered[position % len(self.recovered)], []

    @step(session=sessions, directory=directories, trouble=troubles)
    def move(self, session, directory, trouble=CALM):
        self.operate(trouble, api.plan_move, made_up_id(session), directory)

    @step(backwards=st.booleans(), update=st.booleans(), trouble=troubles)
    def sync(self, backwards, update, trouble=CALM):
        source, target = map(made_up_id, world.ACCOUNTS[:: -1 if backwards else 1])
        options = api.SyncOptions(target, source, update=update, allow_orphan=update)
        self.operate(trouble, api.plan_sync, options)

    @step(row=sessions, to=sessions, account=accounts, trouble=troubles)
    def repoint(self, row, to, account, trouble=CALM):
        ids = map(made_up_id, (f"row {row}", to))
        self.operate(trouble, api.plan_repoint, *ids, store=made_up_id(account))

    @step(session=sessions, account=accounts, trouble=troubles)
    def new_row(self, session, account, trouble=CALM):
        self.operate(trouble, api.plan_new_row, made_up_id(session), store=made_up_id(account))

    @step(session=sessions, title=st.sampled_from(["plain", "cut \ud83d"]), trouble=troubles)
    def retitle(self, session, title, trouble=CALM):
        self.operate(trouble, api.plan_retitle, made_up_id(session), title)

    @step(old=directories, new=directories, trouble=troubles)
    def move_project(self, old, new, trouble=CALM):
        self.operate(trouble, api.plan_project_move, old, new)

    @step(mishap=st.sampled_from([None, *MISHAPS]), trouble=troubles)
    def repair(self, mishap, trouble=CALM):
        if mishap:
            MISHAPS[mishap](self.disk)
        self.operate(trouble, api.plan_repair)

    @step(update=st.booleans(), deletions=st.booleans(), trouble=troubles)
    def mirror(self, update, deletions, trouble=CALM):
        self.operate(
            trouble, api.plan_mirror, api.MirrorOptions(update=update, deletions=deletions)
        )

    @step(trouble=troubles)
    def mirror_while_the_app_writes(self, trouble=CALM):
        options = api.MirrorOptions(update=True, deletions=True, while_running=True)
        self.operate(trouble._replace(during=actors.BusyApp()), api.plan_mirror, options)

    @step(unarchive=st.booleans(), trouble=troubles)
    def tidy(self, unarchive, trouble=CALM):
        self.operate(trouble, api.plan_tidy, api.TidyOptions(older_than=0, unarchive=unarchive))

    @step(trouble=troubles)
    def share(self, trouble=CALM):
        self.operate(trouble, api.plan_share)

    @step(session=sessions, trouble=troubles)
    def publish(self, session, trouble=CALM):
        options = api.ShareOptions(only=made_up_id(session), publish_only=True)
        self.operate(trouble, api.plan_share, options)

    @step(session=st.sampled_from(["one", "abroad"]), trouble=troubles)
    def take_news(self, session, trouble=CALM):
        self._let(actors.GoesOnElsewhere(session))
        self.operate(trouble, api.plan_share, api.ShareOptions(only=made_up_id(session)))

    @step(session=sessions, trouble=troubles)
    def restore(self, session, trouble=CALM):
        if any(made_up_id(session) in path for path in self.disk.tree(world.LIBRARY)):
            self._let(actors.Sweeps(session))
        self.operate(trouble, api.plan_restore, made_up_id(session))

    @step(trouble=troubles)
    def prune(self, trouble=CALM):
        self._let(actors.GoesOnElsewhere("one"))  # or there is hardly ever a copy to prune
        self.operate(trouble, api.plan_prune, 0)

    @step(session=sessions, trouble=troubles)
    def exclude(self, session, trouble=CALM):
        self.operate(trouble, api.plan_exclude, made_up_id(session))

    @step(trouble=troubles)
    def move_library(self, trouble=CALM):
        self.operate(trouble, api.plan_library_move, world.NEW_LIBRARY)

    @step(install=st.booleans(), trouble=troubles)
    def hook(self, install, trouble=CALM):
        self.operate(trouble, api.plan_hook, install=install)

    @step(newest=st.booleans(), trouble=troubles)
    def undo(self, newest=False, trouble=CALM):
        found = api.operations(world.workspace(self.disk))
        self.operate(trouble, api.plan_undo, found[0].op_id if newest and found else None)
