"""What the scene does for behavior trees: walking, turning and sensing. It loads once the worker serves."""
