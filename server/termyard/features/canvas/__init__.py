"""Each project's canvas: its nodes, their layout, undo and the trash."""
