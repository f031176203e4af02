"""Talking to a host. Nothing here touches bpy, which only the main thread may."""
