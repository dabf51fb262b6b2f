"""Dense and sparse matrices as operators. An Operator copies them; a solve mostly reads them where they lie."""

from typing import Any

from ritz import _core
from ritz._call import Call, Source
from ritz._kinds import NUMPY, Array, Kind, as_array
from ritz._layout import Layout
from ritz._scalars import in_precision_of
from ritz.errors import InvalidArgument


class Matrix(Source):
    kind: Kind

    def __init__(self, kind: Kind, shape: Any, values: Array) -> None:
        if len(shape) != 2:
            raise InvalidArgument(f"a matrix has two dimensions, but this has the shape {tuple(shape)}")
        if not all(shape):
            raise InvalidArgument(f"the matrix is empty: {shape[0]} x {shape[1]}")
        self.kind, self.values, self.type = kind, values, kind.type_of(values)
        self.rows, self.cols = int(shape[0]), int(shape[1])
        self.range, self.domain = Layout((self.rows,)), Layout((self.cols,))

    def build(self, call: Call, layout: Layout, hermitian: bool | None) -> _core.Operator:
        in_place = not call.lasting and self.kind.device == call.context.device and not self._repays_a_copy()
        built = (self._view if in_place else self._copy)(call, in_precision_of(self.type, call.type))
        if hermitian is not None:
            built.hermitian = bool(hermitian)
        return built

    def _repays_a_copy(self) -> bool:
        return False

    def _view(self, call: Call, type_: str) -> _core.Operator:
        raise NotImplementedError

    def _copy(self, call: Call, type_: str) -> _core.Operator:
        raise NotImplementedError


class Dense(Matrix):
    def __init__(self, value: object) -> None:
        kind, array = as_array(value)
        super().__init__(kind, array.shape, array)

    def _view(self, call: Call, type_: str) -> _core.Operator:
        by_rows = call.borrow(self.kind, self.values, type_, self.rows)
        by_columns = None if by_rows else call.borrow(self.kind, self.values.T, type_, self.cols)
        entries = by_rows or by_columns or call.block(self.kind, self.values, type_, self.rows)
        call.held.append(entries)
        return _core.dense_view(call.context._core, entries, transposed=not by_columns)

    def _copy(self, call: Call, type_: str) -> _core.Operator:
        return _core.dense(call.context._core, call.block(self.kind, self.values.T, type_, self.cols))


class Sparse(Matrix):
    """From SciPy, CuPy or PyTorch, in any of their formats."""

    def __init__(self, value: Any) -> None:
        if len(value.shape) != 2:
            raise InvalidArgument(f"a matrix has two dimensions, but this has the shape {tuple(value.shape)}")
        if hasattr(value, "tocsr"):
            csr = value.tocsr()
            self.row_start, self.columns, values = csr.indptr, csr.indices, csr.data
        else:
            csr = _torch_csr(value.detach())
            self.row_start, self.columns, values = csr.crow_indices(), csr.col_indices(), csr.values()
        super().__init__(as_array(values)[0], value.shape, values)

    def _repays_a_copy(self) -> bool:
        """On a CPU a stencil's copy does so within fifteen products; on a GPU that takes over a thousand."""
        return self.kind.gpu is None

    def _view(self, call: Call, type_: str) -> _core.Operator:
        return self._operator(call, self.kind, (self.row_start, self.columns, self.values), type_, is_view=True)

    def _copy(self, call: Call, type_: str) -> _core.Operator:
        arrays = tuple(self.kind.to_host(array) for array in (self.row_start, self.columns, self.values))
        return self._operator(call, NUMPY, arrays, type_, is_view=False)

    def _operator(self, call: Call, kind: Kind, arrays: tuple[Array, ...], type_: str, is_view: bool) -> _core.Operator:
        row_start, columns, values = arrays
        if len(row_start) != self.rows + 1 or not int(row_start[-1]) <= min(len(columns), len(values)):
            raise InvalidArgument("the sparse matrix is malformed: its row pointers do not match its entries")
        indices = [call.indices(kind, row_start), call.indices(kind, columns)]
        if not (indices[0] and indices[1] and indices[0].bytes == indices[1].bytes):
            indices = [call.indices(kind, kind.packed_copy(array, "q")) for array in (row_start, columns)]
        assert indices[0] and indices[1]
        entries = call.block(kind, values, type_)
        if is_view:
            call.held += [*indices, entries]
        return _core.csr(call.context._core, self.cols, indices[0], indices[1], entries, is_view)


def _torch_csr(tensor: Any) -> Any:
    if tensor.dense_dim():
        raise InvalidArgument("a sparse tensor has a dense dimension, but a matrix must be sparse in both")
    has_blocks = "bs" in str(tensor.layout)
    return (tensor.to_sparse_coo() if has_blocks else tensor).to_sparse_csr()


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr") or "torch.sparse" in str(getattr(value, "layout", ""))
