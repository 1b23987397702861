#pragma once

#include <cmath>
#include <nav_msgs/msg/odometry.hpp>
#include <optional>
#include <rclcpp_lifecycle/lifecycle_node.hpp>
#include <string>
#include <tf2_msgs/msg/tf_message.hpp>

#include "agribot_controllers/odometry.hpp"
#include "plugins/queued_publisher.hpp"

namespace agribot_controllers
{

/// Sends odometry from the control loop to `odom` and `/tf`.
class OdometryPublisher
{
public:
  struct Settings
  {
    std::string odom_frame;
    std::string base_frame;
    bool publish_tf;
    double speed_noise;  ///< m/s
  };

  OdometryPublisher(rclcpp_lifecycle::LifecycleNode & node, const Settings & settings)
  : speed_noise_(settings.speed_noise),
    odometry_(rclcpp::create_publisher<Message>(node, "odom", 100), blank(settings))
  {
    if (settings.publish_tf)
    {
      Transforms transforms;
      auto & transform = transforms.transforms.emplace_back();
      transform.header.frame_id = settings.odom_frame;
      transform.child_frame_id = settings.base_frame;
      transforms_.emplace(rclcpp::create_publisher<Transforms>(node, "/tf", 100), transforms);
    }
  }

  void publish(const Odometry & odometry, const rclcpp::Time & time)
  {
    // Gazebo's cycles can share a time, and TF warns of a stamp that comes twice.
    if (std::abs(time.nanoseconds() - sent_) < kShortestGap)
    {
      return;
    }
    sent_ = time.nanoseconds();
    const Pose & pose = odometry.pose();
    geometry_msgs::msg::Quaternion orientation;
    orientation.z = std::sin(pose.yaw / 2.0);
    orientation.w = std::cos(pose.yaw / 2.0);
    odometry_.push(
      [&](Message & message)
      {
        message.header.stamp = time;
        message.pose.pose.position.x = pose.x;
        message.pose.pose.position.y = pose.y;
        message.pose.pose.orientation = orientation;
        message.twist.twist.linear.x = odometry.twist().vx;
        message.twist.twist.linear.y = odometry.twist().vy;
        message.twist.twist.angular.z = odometry.twist().wz;
        // Tyres that disagree are slipping, and a filter should then trust them less.
        const Twist variance = odometry.variance(std::hypot(speed_noise_, odometry.slip()));
        message.twist.covariance[0] = variance.vx;
        message.twist.covariance[7] = variance.vy;
        message.twist.covariance[35] = variance.wz;
      });
    if (transforms_)
    {
      transforms_->push(
        [&](Transforms & message)
        {
          auto & stamped = message.transforms.front();
          stamped.header.stamp = time;
          stamped.transform.translation.x = pose.x;
          stamped.transform.translation.y = pose.y;
          stamped.transform.rotation = orientation;
        });
    }
  }

private:
  using Message = nav_msgs::msg::Odometry;
  using Transforms = tf2_msgs::msg::TFMessage;
  /// ns. Every other cycle of a manager at 100 Hz.
  static constexpr std::int64_t kShortestGap = 15'000'000;

  static Message blank(const Settings & settings)
  {
    Message message;
    message.header.frame_id = settings.odom_frame;
    message.child_frame_id = settings.base_frame;
    return message;
  }

  double speed_noise_;
  QueuedPublisher<Message> odometry_;
  std::optional<QueuedPublisher<Transforms>> transforms_;
  std::int64_t sent_ = 0;
};

}  // namespace agribot_controllers
