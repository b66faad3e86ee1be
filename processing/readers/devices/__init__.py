"""One module for each device's format. The registry in `processing.readers` says which applies.

Each has `read(source) -> Recording`, giving values in the file's own units. A format of several
files adds `companions(path, listing)`, for files that it needs, or `gather(paths)`, for files
that can be read alone but belong together. One that is hard to recognise adds `accepts(path)`.
"""
