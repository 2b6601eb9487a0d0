from codeact import cached, folders, scratch


def show_cache(clear: bool) -> int:
    sizes = cached.entries()
    files, size = sum(entry.is_dir() for entry in sizes), _in_words(sum(sizes.values()))
    held = f"the tables of {files:,} file{'s' * (files != 1)}, {size}"
    if clear:
        for entry in sizes:
            cached.remove(entry)
        scratch.sweep(folders.cache("scratch"))
        print(f"Removed {held}, from {cached.folder()}")
    else:
        print(f"{cached.folder()} holds {held} of at most {_in_words(cached.limit())}")
    return 0


def _in_words(size: int) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.0f} MB"
