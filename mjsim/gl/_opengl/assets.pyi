class Assets:
    uploads: int
