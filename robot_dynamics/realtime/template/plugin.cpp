// The shell that ros2_control loads. It only moves numbers: all logic is in controller.c.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <string>
#include <vector>

#include <controller_interface/controller_interface.hpp>
#include <pluginlib/class_list_macros.hpp>
#include <std_msgs/msg/float64_multi_array.hpp>

extern "C" {
#include "controller.h"
#include "tick.h"
}

namespace @PACKAGE@
{
using controller_interface::CallbackReturn;
using controller_interface::InterfaceConfiguration;
using controller_interface::return_type;
using Names = std::vector<std::string>;
using Numbers = std_msgs::msg::Float64MultiArray;

// Humble has only get_value, which later releases drop.
template <class Interface>
auto value_of(const Interface & from, int) -> decltype(from.get_optional(), 0.0)
{
  return from.get_optional().value_or(NAN);
}
template <class Interface>
double value_of(const Interface & from, long)
{
  return from.get_value();
}

class DynamicsController : public controller_interface::ControllerInterface
{
public:
  CallbackReturn on_init() override
  {
    Names usual;
    for (int k = 0; k < 3; k++) {
      if (RD_INTERFACES >> k & 1) usual.push_back(parts_[k]);
    }
    auto_declare<Names>("command_interfaces", usual);
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_configure(const rclcpp_lifecycle::State &) override
  {
    const auto node = get_node();
    const auto wanted = node->get_parameter("command_interfaces").as_string_array();
    int bits = 0;
    claimed_.clear();
    for (int k = 0; k < 3; k++) {
      if (std::count(wanted.begin(), wanted.end(), parts_[k])) {
        bits |= 1 << k;
        claimed_.push_back(parts_[k]);
      }
    }
    if (!(bits & 1) || claimed_.size() != wanted.size()) {
      RCLCPP_ERROR(
        node->get_logger(), "command_interfaces takes effort, and perhaps position and velocity");
      return CallbackReturn::ERROR;
    }
    const std::scoped_lock lock(receiving_, reporting_);
    rd_init(c_, bits);
    const auto qos = rclcpp::QoS(64).reliable();
    // Not a lifecycle publisher, which would be mute while the plugin is inactive.
    reports_ = rclcpp::create_publisher<Numbers>(*node, "~/reports", qos);
    orders_ = node->create_subscription<Numbers>(
      "~/orders", qos, [this](const Numbers & message) {
        const std::lock_guard<std::mutex> guard(receiving_);
        rd_receive(c_, message.data.data(), message.data.size());
      });
    // In a group of its own, or on a busy machine it would starve the subscription.
    group_ = node->create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive);
    timer_ = node->create_wall_timer(std::chrono::milliseconds(10), [this] { report(); }, group_);
    return CallbackReturn::SUCCESS;
  }

  InterfaceConfiguration command_interface_configuration() const override
  {
    return of_each_joint(claimed_);
  }

  InterfaceConfiguration state_interface_configuration() const override
  {
    return of_each_joint({"position", "velocity"});
  }

  CallbackReturn on_activate(const rclcpp_lifecycle::State &) override
  {
    sources_ = places(state_interfaces_, {"position", "velocity"});
    targets_ = places(command_interfaces_, parts_);
    read();
    const std::lock_guard<std::mutex> lock(reporting_);
    if (const char * why = rd_activate(c_, state_, state_ + RD_JOINTS, command_)) {
      RCLCPP_ERROR(get_node()->get_logger(), "the plugin cannot take the arm: %s", why);
      return CallbackReturn::FAILURE;
    }
    write();
    return CallbackReturn::SUCCESS;
  }

  return_type update(const rclcpp::Time & time, const rclcpp::Duration &) override
  {
    read();
    rd_update(c_, time.seconds(), state_, state_ + RD_JOINTS, command_);
    write();
    return return_type::OK;
  }

  CallbackReturn on_deactivate(const rclcpp_lifecycle::State &) override
  {
    const std::lock_guard<std::mutex> lock(reporting_);
    rd_deactivate(c_, command_);
    write();
    return CallbackReturn::SUCCESS;
  }

private:
  static InterfaceConfiguration of_each_joint(const Names & parts)
  {
    InterfaceConfiguration all{controller_interface::interface_configuration_type::INDIVIDUAL, {}};
    for (const auto & part : parts) {
      for (int j = 0; j < RD_JOINTS; j++) all.names.push_back(rd_joint_names[j] + ("/" + part));
    }
    return all;
  }

  // Where each interface, by its name, lies in an array of the parts one after another.
  template <class Interfaces>
  static std::vector<size_t> places(const Interfaces & interfaces, const Names & parts)
  {
    const Names names = of_each_joint(parts).names;
    std::vector<size_t> found;
    for (const auto & each : interfaces) {
      found.push_back(std::find(names.begin(), names.end(), each.get_name()) - names.begin());
    }
    return found;
  }

  void read()
  {
    for (size_t k = 0; k < sources_.size(); k++) {
      state_[sources_[k]] = value_of(state_interfaces_[k], 0);
    }
  }

  void write()
  {
    for (size_t k = 0; k < command_interfaces_.size(); k++) {
      (void)command_interfaces_[k].set_value(command_[targets_[k]]);
    }
  }

  void report()
  {
    Numbers message;
    message.data.resize(rd_report_size());
    {
      const std::lock_guard<std::mutex> lock(reporting_);
      message.data.resize(rd_report(c_, message.data.data()));
    }
    reports_->publish(message);
  }

  const Names parts_{"effort", "position", "velocity"};
  Names claimed_;
  std::vector<size_t> sources_, targets_;
  double state_[2 * RD_JOINTS] = {}, command_[3 * RD_JOINTS] = {};
  std::vector<double> storage_ = std::vector<double>(rd_size() / sizeof(double) + 1);
  rd_controller * const c_ = reinterpret_cast<rd_controller *>(storage_.data());
  std::mutex receiving_, reporting_;  // update() takes neither
  rclcpp::Publisher<Numbers>::SharedPtr reports_;
  rclcpp::Subscription<Numbers>::SharedPtr orders_;
  rclcpp::CallbackGroup::SharedPtr group_;
  rclcpp::TimerBase::SharedPtr timer_;
};
}  // namespace @PACKAGE@

PLUGINLIB_EXPORT_CLASS(@PACKAGE@::DynamicsController, controller_interface::ControllerInterface)
