import gc


def run() -> None:
    gc.set_threshold(20_000)  # imports make objects by the hundred thousand, and next to no garbage
    try:
        from p2pagent.cli.main import main

        main(prog_name="p2pagent")
    except KeyboardInterrupt:  # while starting, before click is there to catch it
        raise SystemExit("Aborted!") from None
    finally:
        gc.freeze()  # or the interpreter goes over them all again as it ends


if __name__ == "__main__":
    run()
