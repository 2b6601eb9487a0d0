"""`codeact cache`: the tables that are kept of large files."""

import click

from codeact.core.text import counted


@click.command()
@click.option("--clear", is_flag=True, help="Remove them all.")
def cache(clear: bool) -> None:
    """Show or clear the tables that are kept of large files.

    \b
    # See where they lie, and their size
    codeact cache
    # Remove them
    codeact cache --clear
    """
    from codeact.core import paths, scratch
    from codeact.tables import cache_folder

    sizes = cache_folder.entries()
    files = counted(sum(entry.is_dir() for entry in sizes), "file")
    prompts = sum(entry.suffix == ".prompt" for entry in sizes)
    read = f" and {counted(prompts, 'prompt')} of the embedded model" if prompts else ""
    held = f"the tables of {files}{read}, {_in_words(sum(sizes.values()))}"
    if clear:
        for entry in sizes:
            cache_folder.remove(entry)
        scratch.sweep(paths.cache("scratch"))
        print(f"Removed {held}, from {cache_folder.folder()}")
    else:
        print(f"{cache_folder.folder()} holds {held} of at most {_in_words(cache_folder.limit())}")


def _in_words(size: int) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.0f} MB"
