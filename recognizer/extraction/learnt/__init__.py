"""Stripes in photographs: a network says where they run, and the pixels place each centre.

`photograph` runs the steps.
"""
