// Each guard, with a planted fault. It prints the reports, which name the marked lines.
#include <iostream>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <thread>

#include "check.h"

using namespace tfnative::testing;

int main(int count, char**) {
  const auto print = [](const std::string& report) { std::cout << report << std::endl; };
  auto response = tf::RunCallableResponse::New();
  response.add_fetch()->SetTensor({9000}, std::vector<float>(9000, 1));
  {
    const NoLeaks guard(print);
    std::thread([&] { (void)response.fetch(0).release(); }).join();  // leak
    const auto released_in_time = response.Clone();
  }
  try {
    const Throwing<NoCopy> guard;
    EXPECT(response.fetch(0).AsSpan<float>()[0] == 1 && guard.Report().empty());
    for (int i = 0; i < 2; ++i) response.fetch(0).tensor_content();  // copy
  } catch (const Failure& failure) {
    print(failure.what());
  }
  try {
    const Throwing<NoCopy> guard;
    response.SerializeAsString();
    throw std::out_of_range("its own failure");
  } catch (const std::out_of_range& failure) {
    print(failure.what());
  }
  {
    const NoFreedReads guard(print);
    const volatile float* old = nullptr;
    if (const auto span = response.fetch(0).AsSpan<float>(); !span.empty()) old = span.data();
    response.clear_fetch();        // free
    const float read = old[4500];  // read
    EXPECT(read != read);
    if (count > 1) *reinterpret_cast<volatile int*>(count) = 0;  // a fault that is not a payload's
  }
}
