from collections.abc import Callable, Hashable, Sequence
from html import escape
from typing import Any, NamedTuple

from PySide6 import QtCore
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QHeaderView, QTableView

from ccs.messages.printable import printable

Index = QModelIndex | QtCore.QPersistentModelIndex
_ROOT = QModelIndex()
_TEXT = Qt.ItemDataRole.DisplayRole.value
_TIP = Qt.ItemDataRole.ToolTipRole.value
_FIRST_COLUMN_DIGITS = 40  # the room that optional columns leave it
_Flag = QItemSelectionModel.SelectionFlag


class Column(NamedTuple):
    """A table's column: its heading, and how an item is shown and sorted in it."""

    title: str
    text: Callable[[Any], str]
    width: int | None = None  # in widths of a digit; None shares the spare room
    order: Callable[[Any], Any] | None = None  # the sort key; by default, the text
    tip: Callable[[Any], str] | None = None  # what pointing at a cell says
    optional: bool = False  # it is hidden when it would crowd the first column


class _Model(QtCore.QAbstractTableModel):
    columns: Sequence[Column] = ()
    items: Sequence[Any] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _TEXT) -> str | None:
        if role != _TEXT and role != _TIP:
            return None
        column, item = self.columns[index.column()], self.items[index.row()]
        if role == _TEXT:
            return " ".join(printable(column.text(item)).split())
        # Qt reads a tooltip as HTML if it looks like any.
        tip = column.tip and escape(printable(column.tip(item)))
        return f'<p style="white-space: pre-wrap">{tip}</p>' if tip else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        named = role == _TEXT and orientation == Qt.Orientation.Horizontal
        return self.columns[section].title if named and section < len(self.columns) else None


class Table(QTableView):
    """A table that sorts and filters a plain list: Qt's proxy would call Python per comparison."""

    picked = QtCore.Signal()

    def __init__(self, name: str, identify: Callable[[Any], Hashable], *, many: bool = False):
        super().__init__()
        self._identify, self._model = identify, _Model(self)
        self._all: list[Any] = []
        self._narrow: Callable[[list[Any]], list[Any]] = list
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        modes = self.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if many else modes.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSectionsClickable(True)
        header.sortIndicatorChanged.connect(lambda: self._sort())
        self.selectionModel().selectionChanged.connect(lambda: self.picked.emit())
        sort = QShortcut(QKeySequence("Ctrl+S"), self)  # the keyboard cannot reach a header
        sort.setContext(Qt.ShortcutContext.WidgetShortcut)
        sort.activated.connect(self._sort_by_current_column)

    @property
    def items(self) -> Sequence[Any]:
        """The items that pass the filter, in the order shown."""
        return self._model.items

    @property
    def selection(self) -> list[Any]:
        """The selected items, from top to bottom."""
        spans = self.selectionModel().selection()
        ranges = (spans.at(number) for number in range(spans.count()))
        rows = {n for span in ranges for n in range(span.top(), span.bottom() + 1)}
        return [self.items[number] for number in sorted(rows)]

    def fill(self, columns: Sequence[Column], items: Sequence[Any]) -> None:
        """Show these items, keeping the order, the filter and the selection."""
        self._all = list(items)
        self._sort(columns)
        header, digit = self.horizontalHeader(), self.fontMetrics().horizontalAdvance("0")
        modes = QHeaderView.ResizeMode
        header.setMinimumSectionSize(digit * 10)
        for number, column in enumerate(columns):
            header.setSectionResizeMode(
                number, modes.Interactive if column.width else modes.Stretch
            )
            if column.width:
                header.resizeSection(number, digit * column.width + 16)
        self._hide_what_crowds()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._hide_what_crowds()

    def _hide_what_crowds(self) -> None:
        """Hide optional columns, from the left, until the first column has its room."""
        digit, columns = self.fontMetrics().horizontalAdvance("0"), self._model.columns
        widths = [digit * each.width + 16 if each.width else 0 for each in columns]
        # Not the viewport's width, which changes as a filter makes the scroll bar come and go.
        room = self.width() - self.verticalScrollBar().sizeHint().width() - sum(widths)
        for number, column in enumerate(columns):
            crowds = column.optional and room < digit * _FIRST_COLUMN_DIGITS
            self.setColumnHidden(number, crowds)
            room += widths[number] * crowds

    def narrow_by(self, narrow: Callable[[list[Any]], list[Any]]) -> None:
        """Set the filter: a function from all the items to those to show."""
        self._narrow = narrow
        self._show(self._model.columns)

    def _sort_by_current_column(self) -> None:
        header, number = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        up, down = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (number, up)
        header.setSortIndicator(number, down if again else up)

    def _sort(self, columns: Sequence[Column] = ()) -> None:
        header, columns = self.horizontalHeader(), columns or self._model.columns
        if 0 <= header.sortIndicatorSection() < len(columns):
            by = columns[header.sortIndicatorSection()]
            self._all.sort(
                key=by.order or (lambda item: by.text(item).casefold()),
                reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            )
        self._show(columns)

    def _show(self, columns: Sequence[Column]) -> None:
        """Show the items that pass the filter. Those that were selected stay selected."""
        model, selected = self._model, set(map(self._identify, self.selection))
        current_column = max(self.currentIndex().column(), 0)
        model.beginResetModel()
        model.columns, model.items = columns, list(self._narrow(self._all))
        model.endResetModel()
        spans: list[list[int]] = []
        for number, item in enumerate(model.items if selected else ()):
            if self._identify(item) in selected:
                if spans and spans[-1][1] == number - 1:
                    spans[-1][1] = number
                else:
                    spans.append([number, number])
        again = QItemSelection()
        for first, last in spans:
            again.select(model.index(first, 0), model.index(last, len(columns) - 1))
        if spans:
            current = model.index(spans[0][0], current_column)
            self.selectionModel().setCurrentIndex(current, _Flag.NoUpdate)
            self.selectionModel().select(again, _Flag.Select)
        else:
            self.picked.emit()
