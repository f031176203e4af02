using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace PieHost
{
    /// <summary>
    /// A component's public fields and properties that hold plain values and can be set. No other getter is run,
    /// since some have effects: Unity's <c>Renderer.material</c> makes a copy.
    /// </summary>
    sealed class Members
    {
        static readonly Dictionary<Type, Members> Known = new Dictionary<Type, Members>();

        readonly Dictionary<string, MemberInfo> byName = new Dictionary<string, MemberInfo>();

        Members(Type type, Type componentBase)
        {
            foreach (var member in type.GetMembers(BindingFlags.Instance | BindingFlags.Public))
            {
                var inherited = member.DeclaringType.IsAssignableFrom(componentBase);
                if (!inherited && IsSettable(member) && !byName.ContainsKey(member.Name)) byName[member.Name] = member;
            }
        }

        public static Members Of(object component, IEngine engine)
        {
            var type = component.GetType();
            return Known.TryGetValue(type, out var known)
                ? known
                : Known[type] = new Members(type, engine.ComponentBase);
        }

        public IEnumerable<string> Names => byName.Keys;
        public IEnumerable<string> Fields => byName.Values.OfType<FieldInfo>().Select(field => field.Name);

        /// <summary>It leaves out the names that it lacks, and those whose getters throw.</summary>
        public Json Read(object component, IEnumerable<string> names)
        {
            var values = new Json();
            foreach (var name in names.Where(byName.ContainsKey))
            {
                try
                {
                    values[name] = PlainValues.ToJson(Get(byName[name], component));
                }
                catch (TargetInvocationException)
                {
                    continue;
                }
            }
            return values;
        }

        /// <summary>It sets only those that differ, since a setter may have effects too.</summary>
        public void Write(object component, Json values)
        {
            foreach (var given in values.Members)
            {
                var where = $"components.{component.GetType().Name}";
                if (!byName.TryGetValue(given.Key, out var member))
                    throw PieException.NoSuchField(where, given.Key, Names);
                try
                {
                    var old = Get(member, component);
                    if (PlainValues.ToJson(old).Equals(given.Value)) continue;
                    var value = PlainValues.FromJson(given.Value, TypeOf(member), $"{where}.{given.Key}", old);
                    if (member is FieldInfo field) field.SetValue(component, value);
                    else ((PropertyInfo)member).SetValue(component, value);
                }
                catch (TargetInvocationException refusal)
                {
                    throw PieException.Invalid($"{where}.{given.Key}: {refusal.InnerException.Message}");
                }
            }
        }

        public static object Get(MemberInfo member, object owner) =>
            member is FieldInfo field ? field.GetValue(owner) : ((PropertyInfo)member).GetValue(owner);

        public static bool IsReadable(MemberInfo member) => member is FieldInfo
            || member is PropertyInfo { GetMethod: { IsPublic: true } } property
            && property.GetIndexParameters().Length == 0;

        // Once a camera's matrices have been set, even to what they were, they no longer follow its transform.
        static bool IsSettable(MemberInfo member) =>
            member is FieldInfo { IsInitOnly: false } or PropertyInfo { SetMethod: { IsPublic: true } }
            && IsReadable(member) && !member.IsDefined(typeof(ObsoleteAttribute))
            && PlainValues.IsPlain(TypeOf(member)) && TypeOf(member).Name != "Matrix4x4";

        static Type TypeOf(MemberInfo member) =>
            member is FieldInfo field ? field.FieldType : ((PropertyInfo)member).PropertyType;
    }
}
