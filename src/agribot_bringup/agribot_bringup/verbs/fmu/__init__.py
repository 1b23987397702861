"""Work with FMUs."""
