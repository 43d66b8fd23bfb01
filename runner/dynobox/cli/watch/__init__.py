"""`--watch`: `session` waits for `saves`, less a run's own `echoes`, and starts one `round` for each batch.

A round is a process of its own, so that edited extensions and whatever they import are loaded afresh.
"""
