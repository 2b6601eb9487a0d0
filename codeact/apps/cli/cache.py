from codeact.core import paths, scratch
from codeact.tables import cache_folder


def show_cache(clear: bool) -> int:
    sizes = cache_folder.entries()
    files, size = sum(entry.is_dir() for entry in sizes), _in_words(sum(sizes.values()))
    held = f"the tables of {files:,} file{'s' * (files != 1)}, {size}"
    if clear:
        for entry in sizes:
            cache_folder.remove(entry)
        scratch.sweep(paths.cache("scratch"))
        print(f"Removed {held}, from {cache_folder.folder()}")
    else:
        print(f"{cache_folder.folder()} holds {held} of at most {_in_words(cache_folder.limit())}")
    return 0


def _in_words(size: int) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.0f} MB"
