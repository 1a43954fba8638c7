"""What a header means."""


def is_loss(name: str) -> bool:
    return name in ("paid", "reported", "loss", "incurred")


def missing_column(name: str, headers: list[str]) -> tuple[str, str]:
    return f"there is no column `{name}`", f"name one with `--col {name}=COLUMN`"
