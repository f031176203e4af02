using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace PieHost
{
    /// <summary>The loaded types. A reload of scripts drops this list along with them.</summary>
    static class Types
    {
        static readonly Lazy<Type[]> Loaded = new Lazy<Type[]>(
            () => AppDomain.CurrentDomain.GetAssemblies().SelectMany(Of).Where(type => type.IsVisible).ToArray());

        static readonly Lazy<ILookup<string, Type>> ByName = new Lazy<ILookup<string, Type>>(() => Loaded.Value
            .SelectMany(type => new[] { type.Name, type.FullName }.Distinct(), (type, name) => (type, name))
            .ToLookup(each => each.name, each => each.type));

        /// <summary>The public types with this name, with or without its namespace.</summary>
        public static IEnumerable<Type> Named(string name) => ByName.Value[name];

        public static IEnumerable<Type> Deriving(Type parent) => Loaded.Value.Where(type => IsConcrete(type, parent));

        public static bool IsConcrete(Type type, Type parent) =>
            type.IsSubclassOf(parent) && !type.IsAbstract && !type.ContainsGenericParameters;

        /// <summary>
        /// Hands over one of each class that derives from <typeparamref name="T"/>, and returns why any was left out.
        /// Those whose constructors need arguments are their owners' to make.
        /// </summary>
        public static List<string> Instantiate<T>(Action<T> take)
        {
            var problems = new List<string>();
            var core = typeof(T).Assembly.GetName().Name;
            var found = AppDomain.CurrentDomain.GetAssemblies()
                .Where(assembly => MayUse(assembly, core))
                .SelectMany(Of)
                .Where(type => type.IsVisible && IsConcrete(type, typeof(T))
                    && type.GetConstructor(Type.EmptyTypes) != null);
            foreach (var type in found.OrderBy(type => type.FullName, StringComparer.Ordinal))
            {
                try
                {
                    take((T)Activator.CreateInstance(type));
                }
                catch (Exception error)
                {
                    problems.Add($"{type.FullName} is left out. {PieException.From(error).Message}");
                }
            }
            return problems;
        }

        // This runs on every reload of scripts, and loading the editor's own types would slow that.
        static bool MayUse(Assembly assembly, string core) =>
            !assembly.IsDynamic && assembly.GetReferencedAssemblies().Any(name => name.Name == core);

        static IEnumerable<Type> Of(Assembly assembly)
        {
            try
            {
                return assembly.GetTypes();
            }
            catch (ReflectionTypeLoadException partly)
            {
                return partly.Types.Where(type => type != null);
            }
        }
    }
}
