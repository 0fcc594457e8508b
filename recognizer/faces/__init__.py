"""Faces under side light.

After Kim and Oh, "Design of Two-Dimensional Robust Face Recognition System Realized with the Aid
of Facial Symmetry with Illumination Variation", 2015.
"""
