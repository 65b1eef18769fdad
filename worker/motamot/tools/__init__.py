"""The commands around the worker: feed, replay, watch and demo."""
