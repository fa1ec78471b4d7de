"""Finding a bot among the files, folders and archives that were handed in."""
