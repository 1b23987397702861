"""The experiments of Arias and Porto, on their plants and on ours."""
