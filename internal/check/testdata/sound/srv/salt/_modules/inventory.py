def add():
    return True
