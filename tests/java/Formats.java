import com.google.protobuf.*;
import com.google.protobuf.util.JsonFormat;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Each line is a call, a class, a message and a text, the last two in hexadecimal. So is each answer. */
public class Formats {
  static final HexFormat HEX = HexFormat.of();

  static String answer(String call, Message message, String text) throws Exception {
    Message.Builder builder = message.toBuilder();
    var types = JsonFormat.TypeRegistry.newBuilder().add(message.getDescriptorForType()).build();
    var printer = JsonFormat.printer().usingTypeRegistry(types).sortingMapKeys();
    switch (call) {
      case "short": return TextFormat.shortDebugString(message);
      case "json": return printer.print(message);
      case "compact": return printer.omittingInsignificantWhitespace().preservingProtoFieldNames().print(message);
      case "defaults": return printer.includingDefaultValueFields().printingEnumsAsInts().print(message);
      case "text": TextFormat.merge(text, builder); break;
      case "strict": JsonFormat.parser().merge(text, builder); break;
      default: JsonFormat.parser().ignoringUnknownFields().merge(text, builder);
    }
    return printer.print(builder);
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      Message message = (Message) Class.forName(words[1]).getMethod("parseFrom", byte[].class).invoke(null, HEX.parseHex(words[2]));
      String answer;
      try {
        answer = answer(words[0], message, new String(HEX.parseHex(words[3]), StandardCharsets.UTF_8));
      } catch (IOException refusal) {
        answer = "refused";
      }
      System.out.println(HEX.formatHex(answer.getBytes(StandardCharsets.UTF_8)));
    }
  }
}
