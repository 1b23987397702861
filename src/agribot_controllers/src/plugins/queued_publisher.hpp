#pragma once

#include <atomic>
#include <chrono>
#include <rclcpp/publisher.hpp>
#include <thread>
#include <utility>
#include <vector>

namespace agribot_controllers
{

/// Publishes a message for every control cycle from a thread of its own.
///
/// realtime_tools' publisher drops a message while the last one is still under way, which leaves
/// holes in a recording, and wakes its thread with a system call that costs more than a PID's step.
template <typename Message>
class QueuedPublisher
{
public:
  /// Every message will have the names and sizes of `blank`.
  QueuedPublisher(typename rclcpp::Publisher<Message>::SharedPtr publisher, const Message & blank)
  : publisher_(std::move(publisher)), ring_(kCapacity, blank), thread_([this] { run(); })
  {
  }

  ~QueuedPublisher()
  {
    stopping_ = true;
    thread_.join();
  }

  /// Lets `fill` write the next message in place. With the queue full, that message is left out.
  template <typename Fill>
  void push(Fill && fill)
  {
    const std::size_t written = written_;
    if (written - sent_ < kCapacity)
    {
      fill(ring_[written % kCapacity]);
      written_ = written + 1;
    }
  }

private:
  static constexpr std::size_t kCapacity = 256;

  void run()
  {
    for (bool last = false; !last;)
    {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      last = stopping_;
      for (; sent_ != written_; ++sent_)
      {
        try
        {
          publisher_->publish(ring_[sent_ % kCapacity]);
        }
        catch (const std::exception &)
        {
          // A middleware that is full or shutting down must not end the control process.
        }
      }
    }
  }

  typename rclcpp::Publisher<Message>::SharedPtr publisher_;
  std::vector<Message> ring_;
  std::atomic<std::size_t> written_{0};
  std::atomic<std::size_t> sent_{0};
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace agribot_controllers
