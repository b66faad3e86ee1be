"""What a group felt during one video: its curves, its moments, and how well its raters agree.

Values are matrices with a row for each person and a column for each time. NaN is missing.
"""
