"""`python -m algorank` is the `algorank` command."""

from algorank.cli import main

if __name__ == "__main__":
    main()
