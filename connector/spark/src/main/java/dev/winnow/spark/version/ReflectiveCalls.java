package dev.winnow.spark.version;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Reflective calls. Omitted parameters take their Scala defaults, so Spark can add new ones. */
final class ReflectiveCalls {
  private ReflectiveCalls() {}

  static Method method(Object target, String name) {
    return Stream.of(target.getClass().getMethods())
        .filter(method -> method.getName().equals(name))
        .min(Comparator.comparingInt(Method::getParameterCount))
        .orElseThrow(() -> new NoSuchMethodError(target.getClass().getName() + "." + name));
  }

  static Object call(Object target, String name, Object... given) {
    Method method = method(target, name);
    try {
      return method.invoke(
          target, withDefaults(given, method.getParameterCount(), target.getClass(), target, name));
    } catch (ReflectiveOperationException e) {
      throw unwrapped(e);
    }
  }

  /** For a class with one public constructor. */
  static <T> T construct(Class<T> type, Object... given) {
    Constructor<?> constructor = type.getConstructors()[0];
    try {
      int count = constructor.getParameterCount();
      Object[] arguments = withDefaults(given, count, type, null, "$lessinit$greater");
      return type.cast(constructor.newInstance(arguments));
    } catch (ReflectiveOperationException e) {
      throw unwrapped(e);
    }
  }

  private static Object[] withDefaults(
      Object[] given, int count, Class<?> type, @Nullable Object target, String name)
      throws ReflectiveOperationException {
    Object[] arguments = Arrays.copyOf(given, Math.max(count, given.length));
    for (int i = given.length; i < count; i++) {
      arguments[i] = type.getMethod(name + "$default$" + (i + 1)).invoke(target);
    }
    return arguments;
  }

  /** Throws what a direct call would have, Spark's checked exceptions included. */
  private static RuntimeException unwrapped(ReflectiveOperationException e) {
    return ExceptionUtils.asRuntimeException(
        e instanceof InvocationTargetException thrown
            ? thrown.getTargetException()
            : new LinkageError(e.getMessage(), e));
  }
}
