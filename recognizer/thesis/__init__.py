"""H.-T. Seok, Recognition Methods of Stripe Waves Projected to a Body, Inha University, 2005.

`method` runs the chain: `waveforms`, `pulses`, `symbols`, and an HMM for each posture. Only
`training` needs `teacher` and `estimators`, and only the thesis's tables need `shape_set`.
"""
