def run() -> None:
    try:
        from p2pagent.cli.main import main

        main(prog_name="p2pagent")
    except KeyboardInterrupt:  # while starting, before click is there to catch it
        raise SystemExit("Aborted!") from None


if __name__ == "__main__":
    run()
