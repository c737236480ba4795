"""Actions and anticipation from a memory alone, with no second pass over the video."""
