"""Options that deploy and doctor share, read as people really type them."""

import argparse

PLATFORMS = ("cloud-run", "app-engine")


def bare(typed: str) -> str:
    return typed.strip(" \t\r\n\ufeff\"'\u2018\u2019\u201c\u201d")


def is_none(typed: str) -> bool:
    return bare(typed).lower() in ("", "none", "nobody", "off", "false", "no", "0")


def word(typed: str) -> str:
    if not bare(typed):
        # Most likely an unset shell variable, and the default may be another project altogether.
        raise argparse.ArgumentTypeError("it is empty. Give it a value, or leave it out")
    return bare(typed).lower()


def platform(typed: str) -> str:
    letters = "".join(filter(str.isalpha, typed.lower()))
    return next((name for name in PLATFORMS if name.replace("-", "") == letters), typed)


def add_place(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", type=word, help="the Chat app's Cloud project (default: gcloud's)")
    parser.add_argument("--region", type=word, help="such as us-central1")
    parser.add_argument("--service", type=word, help="the service's name (default: the project's bridge)")
