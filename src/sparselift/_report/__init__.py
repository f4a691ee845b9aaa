"""Plain results in, a text table or one offline HTML page out."""
