import com.google.protobuf.Message;
import java.io.*;
import java.util.HexFormat;

/** For each line "CLASS HEX", prints the bytes that the generated class writes after parsing it. */
public final class Reparse {
  public static void main(String[] arguments) throws Exception {
    HexFormat hex = HexFormat.of();
    try (var input = new BufferedReader(new InputStreamReader(System.in));
        var output = new PrintWriter(System.out)) {
      for (String line; (line = input.readLine()) != null; ) {
        String[] words = line.split(" ", -1);
        var parse = Class.forName(words[0]).getMethod("parseFrom", byte[].class);
        var message = (Message) parse.invoke(null, (Object) hex.parseHex(words[1]));
        output.println(hex.formatHex(message.toByteArray()));
      }
    }
  }
}
