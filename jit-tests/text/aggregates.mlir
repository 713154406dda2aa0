// Nested aggregates, as the lowering of memrefs and of multi-dimensional vectors makes them.

!rows = !llvm.array<2 x vector<4xf32>>
!view = !llvm.struct<(ptr, i64, struct<(array<2 x i64>, array<2 x vector<4xf32>>)>)>

llvm.func @through_a_view(%row: vector<4xf32>, %size: i64) -> vector<4xf32> {
  %empty = llvm.mlir.poison : !view
  %reversed = llvm.shufflevector %row, %row [3, 2, 1, 0] : vector<4xf32>
  %with_row = llvm.insertvalue %reversed, %empty[2, 1, 0] : !view
  %with_size = llvm.insertvalue %size, %with_row[2, 0, 1] : !view
  %rows = llvm.extractvalue %with_size[2, 1] : !view
  %first = llvm.extractvalue %rows[0] : !rows
  %square = llvm.fmul %first, %first : vector<4xf32>
  %back = llvm.shufflevector %square, %square [3, 2, 1, 0] : vector<4xf32>
  llvm.return %back : vector<4xf32>
}

llvm.func @from_a_constant(%row: vector<4xf32>) -> vector<4xf32> {
  %zeros = llvm.mlir.zero : !rows
  %rows = llvm.insertvalue %row, %zeros[0] : !rows
  %other = llvm.extractvalue %rows[1] : !rows
  llvm.return %other : vector<4xf32>
}
