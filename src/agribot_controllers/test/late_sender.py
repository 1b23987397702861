"""Publishes references that the middleware stamps with another time, as if they were held up.

Needs late_clock.c preloaded. Each line of standard input has that time in ns, and two values.
"""

import ctypes
import sys
import time

import rclpy
from sensor_msgs.msg import JointState

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("late_sender")
    publisher = node.create_publisher(JointState, "steering/reference", 10)
    while not publisher.get_subscription_count():
        time.sleep(0.05)
    show_time = ctypes.CDLL(None).show_time
    for line in sys.stdin:
        sent, *angles = line.split()
        values = list(map(float, angles))
        message = JointState(name=["left", "right"], position=values, effort=values)
        show_time(ctypes.c_longlong(int(sent)))
        publisher.publish(message)
        show_time(ctypes.c_longlong(0))
