"""A rule that is built by pointing at a page. Fetching is left to a `desk.Source`.

sketch.py     the rule so far, as values; writing.py makes its XML
desk.py       the pages that have been seen, and all that the wizard asks about them
showing.py    a page as markup that can do nothing, with a number on each element
board.py      where the sketch's fields are read; columns.py, rows.py and links.py change it by a click
sight.py      the preview, and what is highlighted
"""
