import com.google.protobuf.*;
import com.google.protobuf.Descriptors.*;
import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

/**
 * Answers questions about protobuf-java, one line for each line of its input.
 *
 * <p>"methods TYPE" lists a class's public members. "RESULT TARGET METHOD ARGUMENTS..." makes a
 * call, keeps its result under a name and prints it. "keep NAME VALUE" keeps a value.
 * support/java_calls.py writes the tokens.
 */
public final class Driver {
  private static final HexFormat HEX = HexFormat.of();
  private final Map<String, Class<?>> classes = new HashMap<>();
  private final Map<String, Object> variables = new LinkedHashMap<>();

  public static void main(String[] arguments) throws Exception {
    Driver driver = new Driver();
    driver.findClasses(Path.of(arguments[0]));
    try (var input = new BufferedReader(new InputStreamReader(System.in));
        var output = new PrintWriter(System.out)) {
      for (String line; (line = input.readLine()) != null; ) {
        try {
          output.println(driver.answer(new ArrayDeque<>(List.of(line.split(" ")))));
        } catch (RuntimeException | StackOverflowError failure) {
          output.println("the driver failed: " + failure.toString().replace('\n', ' '));
        }
      }
    }
  }

  private void findClasses(Path folder) throws Exception {
    List<String> names = new ArrayList<>();
    for (String name : "Any BoolValue BytesValue DoubleValue FloatValue Int32Value Int64Value StringValue UInt32Value UInt64Value".split(" ")) {
      names.add("com.google.protobuf." + name);
    }
    try (Stream<Path> files = Files.walk(folder)) {
      files.map(file -> folder.relativize(file).toString())
          .filter(name -> name.endsWith(".class"))
          .forEach(name -> names.add(name.replace(".class", "").replace('/', '.')));
    }
    for (String name : names) {
      Class<?> found = Class.forName(name, false, Driver.class.getClassLoader());
      if (Message.class.isAssignableFrom(found) || ProtocolMessageEnum.class.isAssignableFrom(found)) {
        classes.put(((GenericDescriptor) found.getMethod("getDescriptor").invoke(null)).getFullName(), found);
      }
    }
  }

  private String answer(Deque<String> tokens) throws Exception {
    String first = tokens.pop();
    if (first.equals("methods")) return members(classes.get(tokens.pop()));
    if (first.equals("reset")) {
      variables.clear();
      return "reset";
    }
    if (first.equals("keep")) {
      variables.put(tokens.pop(), read(tokens));
      return "kept";
    }
    Object target = read(tokens);
    String name = tokens.pop();
    List<Object> arguments = new ArrayList<>();
    while (!tokens.isEmpty()) arguments.add(read(tokens));
    Object result;
    try {
      result = overload(target, name, arguments).invoke(target, arguments.toArray());
    } catch (InvocationTargetException thrown) {
      return "!" + thrown.getCause().getClass().getSimpleName();
    } finally {
      for (Object value : variables.values()) {
        if (value instanceof GeneratedMessageV3.Builder<?> builder) forgetUnselected(builder);
      }
    }
    boolean kept = !first.equals("_");
    String shown = name.contains("OrBuilder") ? contents(result) : show(result);
    if (kept) variables.put(first, result);
    return shown;
  }

  /** Java brings back the old value of a oneof member whose builder was taken; C++ does not. */
  private static void forgetUnselected(Message.Builder builder) {
    for (FieldDescriptor field : builder.getDescriptorForType().getFields()) {
      if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE || field.isMapField()) continue;
      if (field.isRepeated()) {
        for (int i = 0; i < builder.getRepeatedFieldCount(field); i++) {
          forgetUnselected(builder.getRepeatedFieldBuilder(field, i));
        }
      } else if (builder.hasField(field)) {
        forgetUnselected(builder.getFieldBuilder(field));
      } else if (field.getContainingOneof() != null) {
        builder.clearField(field);
      }
    }
  }

  private static String members(Class<?> message) throws Exception {
    Set<String> found = new TreeSet<>();
    for (var field : message.getFields()) found.add("constant:" + field.getName());
    for (Method method : message.getMethods()) found.add("message:" + signature(method));
    if (!message.isEnum()) {
      for (Method method : message.getMethod("newBuilder").getReturnType().getMethods()) {
        found.add("builder:" + signature(method));
      }
    }
    for (Class<?> nested : message.getDeclaredClasses()) {
      if (!nested.isEnum()) continue;
      for (var field : nested.getFields()) {
        found.add("constant:" + nested.getSimpleName() + "." + field.getName());
      }
    }
    return String.join(" ", found);
  }

  private static String signature(Method method) {
    return method.getName() + "/" + method.getParameterCount();
  }

  private static Method overload(Object target, String name, List<Object> arguments) {
    Class<?> type = target instanceof Class<?> named ? named : target.getClass();
    if (target instanceof Map) type = Map.class;
    for (Method method : type.getMethods()) {
      Class<?>[] parameters = method.getParameterTypes();
      if (method.getName().equals(name)
          && parameters.length == arguments.size()
          && Modifier.isStatic(method.getModifiers()) == target instanceof Class
          && IntStream.range(0, parameters.length).allMatch(i -> fits(parameters[i], arguments.get(i)))) {
        method.trySetAccessible();
        return method;
      }
    }
    throw new IllegalStateException("no " + type + "." + name + " takes " + arguments);
  }

  private static boolean fits(Class<?> parameter, Object argument) {
    if (argument == null) return !parameter.isPrimitive();
    return java.lang.invoke.MethodType.methodType(parameter).wrap().returnType().isInstance(argument);
  }

  private Descriptor descriptor(String name) throws Exception {
    return (Descriptor) classes.get(name).getMethod("getDescriptor").invoke(null);
  }

  private Object read(Deque<String> tokens) throws Exception {
    String[] parts = tokens.pop().split(":", -1);
    switch (parts[0]) {
      case "null": return null;
      case "var": return variables.get(parts[1]);
      case "class": return classes.get(parts[1]);
      case "int": return (int) Long.parseLong(parts[1]);
      case "long": return new java.math.BigInteger(parts[1]).longValue();
      case "float": return (float) Double.longBitsToDouble(Long.parseLong(parts[1]));
      case "double": return Double.longBitsToDouble(Long.parseLong(parts[1]));
      case "bool": return Boolean.parseBoolean(parts[1]);
      case "string": return ByteString.copyFrom(HEX.parseHex(parts[1])).toStringUtf8();
      case "bytes": return ByteString.copyFrom(HEX.parseHex(parts[1]));
      case "array": return HEX.parseHex(parts[1]);
      case "file": return new ByteArrayInputStream(HEX.parseHex(parts[1]));
      case "coded": return CodedInputStream.newInstance(HEX.parseHex(parts[1]));
      case "registry": return ExtensionRegistryLite.getEmptyRegistry();
      case "unknown": return UnknownFieldSet.parseFrom(HEX.parseHex(parts[1]));
      case "message": return classes.get(parts[1]).getMethod("parseFrom", byte[].class).invoke(null, HEX.parseHex(parts[2]));
      case "enum": return classes.get(parts[1]).getField(parts[2]).get(null);
      case "enumvalue": return ((ProtocolMessageEnum) classes.get(parts[1]).getField(parts[2]).get(null)).getValueDescriptor();
      case "field": return descriptor(parts[1]).findFieldByName(parts[2]);
      case "oneof": return descriptor(parts[1]).getOneofs().get(Integer.parseInt(parts[2]));
      case "list":
        List<Object> list = new ArrayList<>();
        for (int i = Integer.parseInt(parts[1]); i > 0; i--) list.add(read(tokens));
        return list;
      case "map":
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int i = Integer.parseInt(parts[1]); i > 0; i--) map.put(read(tokens), read(tokens));
        return map;
      default: throw new IllegalStateException("bad token " + parts[0]);
    }
  }

  private String contents(Object value) {
    if (value instanceof List<?> list) return joined(list.stream().map(this::contents));
    return show(value instanceof Message.Builder builder ? builder.buildPartial() : value);
  }

  private static String joined(Stream<String> parts) {
    return parts.collect(Collectors.joining(",", "[", "]"));
  }

  private String show(Object value) {
    if (value instanceof MapEntry<?, ?> entry) return show(entry.getKey()) + "=" + show(entry.getValue());
    if (value instanceof Message message) return message.getDescriptorForType().getName() + ":" + deterministic(message);
    if (value instanceof Message.Builder builder) {
      String name = variables.entrySet().stream().filter(entry -> entry.getValue() == builder)
          .map(Map.Entry::getKey).findFirst().orElse("new");
      return "builder:" + name + ":" + contents(builder);
    }
    if (value instanceof List<?> list) {
      Stream<String> shown = list.stream().map(this::show);
      return joined(!list.isEmpty() && list.get(0) instanceof MapEntry ? shown.sorted() : shown);
    }
    if (value instanceof Map<?, ?> map) {
      return joined(map.entrySet().stream().map(entry -> show(entry.getKey()) + "=" + show(entry.getValue())).sorted());
    }
    if (value instanceof UnknownFieldSet unknown) return "unknown:" + HEX.formatHex(unknown.toByteArray());
    if (value instanceof EnumValueDescriptor named) return "enumvalue:" + named.getName();
    if (value instanceof GenericDescriptor described) return described.getFullName();
    if (value instanceof String text) {
      String plain = text.replaceAll("UNKNOWN_ENUM_VALUE_[A-Za-z]+_", "");
      return "string:" + HEX.formatHex(ByteString.copyFromUtf8(plain).toByteArray());
    }
    if (value instanceof ByteString bytes) return "bytes:" + HEX.formatHex(bytes.toByteArray());
    if (value instanceof Float || value instanceof Double) return "real:" + Double.doubleToLongBits(((Number) value).doubleValue());
    return String.valueOf(value);
  }

  private static String deterministic(Message message) {
    byte[] bytes = new byte[message.getSerializedSize()];
    CodedOutputStream output = CodedOutputStream.newInstance(bytes);
    output.useDeterministicSerialization();
    try {
      message.writeTo(output);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return HEX.formatHex(bytes);
  }
}
