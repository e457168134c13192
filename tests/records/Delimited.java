import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import java.io.*;

/** Prints the numbers and name lengths in one stream, and writes its messages to another. */
public class Delimited {
  public static void main(String[] arguments) throws IOException {
    try (InputStream in = new FileInputStream(arguments[0]);
        OutputStream out = new FileOutputStream(arguments[1])) {
      for (FieldDescriptorProto one; (one = FieldDescriptorProto.parseDelimitedFrom(in)) != null; ) {
        System.out.println(one.getNumber() + " " + one.getName().length());
        one.writeDelimitedTo(out);
      }
    }
  }
}
