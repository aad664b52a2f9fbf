"""The paired benchmark: does an agent fix more real tickets with the docs than without?"""
