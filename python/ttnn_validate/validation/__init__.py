"""One validation from start to end: translate, run, handle, repair."""
