"""Changes to a profile that several tests make."""

SMOOTH = ("cueing.direct=true", "cueing.swing_g=0.35")
UNFED = ("actuators.speed_feed_s=0", "actuators.acceleration_feed_s2=0")
FED = ("actuators.speed_feed_s=0.25", "actuators.acceleration_feed_s2=0.006")
"""What a light wiper needs: its damping plus 1 / top speed, and its lag / top speed."""
