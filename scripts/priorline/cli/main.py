"""The `priorline` command. `run` is timed and `--help` is instant, so each command imports its own code."""

import sys


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        from priorline.cli.running import run

        return run(words[1:])
    from pkgutil import resolve_name

    from priorline.cli.arguments import parse
    from priorline.errors import UserError

    options = parse(words)
    try:
        return resolve_name(f"priorline.cli.{options.pop('action')}")(**options) or 0
    except UserError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        return 0
    except OSError as error:
        print(f"{error.filename or 'priorline'}: {error.strerror or error}.", file=sys.stderr)
    except MemoryError:
        from priorline.runtime.step import OUT_OF_MEMORY

        print(f"priorline: {OUT_OF_MEMORY}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
