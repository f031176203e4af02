"""Linked prefabs.

An instance is ordinary objects, each with a `Link` that holds its base: the prefab's object as it was when last
followed. So nothing records overrides. They are whatever differs from the base, whoever made the change, and following
a changed prefab is a three-way merge that needs no earlier version of its file.
"""
