"""Postures from the subject's triangulated points, in metres, so that one model serves any rig.

`method` runs the steps: `foreground` sets the room aside, `cloud` gathers the subject, `features`
describes it, and `judge` scores it. The range methods and actions share the first two.
"""
