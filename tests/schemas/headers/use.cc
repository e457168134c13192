// Uses the classes that `tfnative headers` wrote, and prints a Frame.
#include <algorithm>
#include <iostream>
#include <tfnative/testing.hpp>

#include "../../embedding/typed/check.h"
#include "again/shared/box.hpp"
#include "out/cam/frame.hpp"
#include "out/odd_names.hpp"

namespace cam = tfnative::cam;
using tfnative::shared::v1::Box;

namespace {

void OddNames() {
  tfnative::Message_ value;
  value.set_get(1);
  value.set_release("r");
  value.set_class_(true);
  value.set_errno_(4);
  value.mutable_part()->set_swap(6);
  value.set_limit(tfnative::Message_::MOST);
  value.add_given(8);
  auto pointer = value.Clone();
  EXPECT(pointer.get() == 1 && pointer->release() == "r" && pointer.Equals(value));
  pointer.Swap(&value);
  tfnative::lower small;
  small.set_lower_(2);
  EXPECT(small.lower_() == 2 && tfnative::Message_::Limit_Name(value.limit()) == "MOST");
}

void StringsOutlastAClear() {
  Box box;
  box.set_label("a label that is too long to be stored inline");
  box.mutable_unit()->append("el");
  const std::string &label = box.label(), &unit = box.unit();
  EXPECT(unit == "pxel" && Box::default_instance().unit() == "px");
  box.Clear();
  EXPECT(label.empty() && unit == "px" && !box.has_label() && box.ByteSizeLong() == 0);
  box.set_label("again");
  EXPECT(label == "again");
}

void StringsChangeHands() {
  Box box;
  EXPECT(box.release_unit() == nullptr);
  box.mutable_unit()->append("el");
  const std::string& unit = box.unit();
  box.set_allocated_label(box.release_unit());
  EXPECT(&unit == &box.label() && unit == "pxel" && box.has_label());
  EXPECT(!box.has_unit() && box.unit() == "px");
}

void PayloadsMeetASwapBetweenArenas() {
  tf::protobuf::Arena arena;
  cam::Frame left;
  auto* right = tf::protobuf::Arena::Create<cam::Frame>(&arena);
  left.add_tiles("a");
  right->add_tiles("b");
  const auto &ours = left.tiles(0), &theirs = right->tiles(0);
  left.mutable_tiles()->Swap(right->mutable_tiles());
  EXPECT(ours == "b" && right->tiles(0) == "a");
  EXPECT_THROWS(TFN_STALE, "between arenas", theirs.size());
}

}  // namespace

int main() {
  const tfnative::testing::NoLeaks guard;
  OddNames();
  StringsOutlastAClear();
  StringsChangeHands();
  PayloadsMeetASwapBetweenArenas();
  cam::Frame frame;
  frame.mutable_image()->add_float_val(2);
  frame.set_name("front");
  frame.mutable_jpeg()->assign("\xff\xd8").push_back('!');
  frame.add_tiles(std::string(600, 'b'));
  *frame.add_tiles() = "a";
  std::sort(frame.mutable_tiles()->begin(), frame.mutable_tiles()->end());
  Box* box = frame.add_boxes();
  box->set_label("cat");
  box->mutable_corners()->Resize(2, 1);
  box->set_corners(1, 2);
  (*frame.mutable_by_id())[-4].set_label("dog");
  tf::protobuf::Map<bool, float> flags;
  flags[true] = 1.5F;
  flags[false] = 2.5F;
  frame.mutable_flags()->swap(flags);
  for (int number = 0; number < 20; ++number) (*frame.mutable_small())[-number] = number % 2 == 0;
  (*frame.mutable_names())[uint64_t{1} << 63] = "far";
  frame.mutable_taken()->set_seconds(7);
  frame.set_side(cam::Frame::REAR);
  frame.set_depth_map("x");
  frame.set_level(3);
  EXPECT(frame.depth_case() == cam::Frame::kLevel && frame.by_id().begin()->first == -4 &&
         frame.small().begin()->first == -19 && frame.flags().begin()->second == 2.5F &&
         frame.names().begin()->second == "far");

  const auto parsed = cam::Frame::Parse(frame.SerializeAsString());
  EXPECT(parsed.tiles(0) == "a" && parsed.jpeg().size() == 3 &&
         parsed.by_id().at(-4).unit() == "px" && parsed.image().float_val(0) == 2 &&
         (*parsed).tiles(1).size() == 600);
  return parsed.SerializeToOstream(&std::cout) ? 0 : 1;
}
