"""The rig, the room and the subject in 3-D: as parts, and as pictures drawn by pyrender."""
