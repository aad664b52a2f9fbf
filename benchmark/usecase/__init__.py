"""Can a reader with a goal get it done from the docs alone?"""
