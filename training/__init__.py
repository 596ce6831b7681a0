"""Every command that writes into data/. Run one as `python -m training.NAME`, with `--help` for its options.

matchers              scan-matcher and ink-matcher (.safetensors and .json), outline-matcher.json
identification_rates  identification-rates.json, which names the matchers' versions: run it after `matchers`
shape_judge           shape-judge.json
detector.train        detector.onnx and extractor.onnx
warm_start            singan-warm-start.safetensors

Two more leave data/ alone. `matcher_networks` is the slow part of `matchers`, for a computer with a GPU, and writes
into .cache/networks/. `cue_weights` prints weights that are pasted into the source.
"""
