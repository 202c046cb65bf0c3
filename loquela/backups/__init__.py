"""One file with every row, every stored file and the sealed keys, which any later version restores."""
