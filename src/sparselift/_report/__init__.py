"""Plain results in, one offline HTML page out."""
